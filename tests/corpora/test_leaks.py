import pytest

from mtkit.base.errors import InputError
from mtkit.corpora.audit import audit
from mtkit.corpora.release import release
from mtkit.corpora.tracks import add_track
from mtkit.formats.text import read_lines, write_lines
from mtkit.task import Task


def exposed(folder):
    """Hidden references that stand, word for word, in a public file."""
    tracks = Task.open(folder).tracks
    hidden = {line for track in tracks for lines in track.references("test") for line in lines}
    paths = (
        path for path in (folder / "public").glob("*/*") if path.suffix not in (".md", ".json")
    )
    return hidden & {line for path in paths for line in read_lines(path)}


def test_a_leak_on_either_side_or_in_any_reference_is_dropped(folder, splits, sentences):
    bangla, english = sentences("bn", [3, 102]), sentences("en", [5, 7])
    write_lines(
        splits["test"].with_suffix(".bn"), [bangla[0].replace(" ", " , "), bangla[1], "নতুন"]
    )
    write_lines(splits["test"].with_suffix(".en"), ["new", "newer", english[0].upper()])
    write_lines(splits["test"].with_suffix(".en.2"), ["", english[1].replace(" ", ""), ""])
    added = add_track(folder, "bn-en", **splits)
    assert added.track.sources("train") == sentences("bn", sorted(set(range(100)) - {3, 5, 7}))
    assert (added.record.count("train", "leak"), added.record.count("dev", "leak")) == (3, 1)
    kept = add_track(folder, "bn-en", **splits, keep_leaks=True, replace=True)
    assert len(kept.track.sources("train")) == 100 and "Kept 3 train pairs" in str(kept)


def test_moses_escapes_hide_no_leak(folder, splits, sentences):
    escaped = sentences("en", [5])[0].replace(" ", " &quot; ").replace(".", " &amp;")
    write_lines(splits["test"].with_suffix(".bn"), ["নতুন"])
    write_lines(splits["test"].with_suffix(".en"), [escaped])
    assert add_track(folder, "bn-en", **splits).record.count("train", "leak") == 1


@pytest.fixture
def joined(tmp_path, sentences):
    """Write the numbered sentences two to a line, and give the prefix."""

    def write(name, numbers):
        for language in ("bn", "en", "ta"):
            lines = sentences(language, numbers)
            write_lines(tmp_path / f"{name}.{language}", map(" ".join, batched(lines)))
        return tmp_path / name

    def batched(lines):
        return zip(lines[::2], lines[1::2], strict=True)

    return write


def test_a_sentence_inside_a_longer_line_is_a_leak(folder, splits, joined):
    train = [splits["train"], joined("both", range(200, 220))]
    add_track(folder, "bn-en", train=train, test=splits["test"], keep_leaks=True)
    found = audit(folder)[0].splits
    assert (found["train"].shared_with["test"], found["test"].shared_with["train"]) == (10, 20)
    added = add_track(folder, "bn-en", train=train, test=splits["test"], replace=True)
    assert added.record.count("train", "leak") == 10 and len(added.track.sources("train")) == 100


def test_a_cut_test_set_is_not_left_inside_training_lines(folder, splits, joined):
    train = [splits["train"], joined("both", range(100))]
    track = add_track(folder, "bn-en", train=train).track
    public = "\n".join(track.references("train")[0] + track.references("dev")[0])
    assert [line for line in track.references("test")[0] if line in public] == []


@pytest.mark.parametrize("step", [1, -1])
def test_longer_lines_of_another_track_are_dropped_in_either_order(folder, splits, joined, step):
    ours = {"train": joined("long", range(190, 220)), "test": splits["dev"]}
    for pair, data in [("bn-en", {"test": splits["test"]}), ("ta-en", ours)][::step]:
        add_track(folder, pair, **data)
    assert len(Task.open(folder).track("ta-en").sources("train")) == 5


@pytest.mark.parametrize("step", [1, -1])
def test_a_source_that_holds_a_hidden_reference_is_refused(folder, splits, joined, step):
    first, second = [("bn-en", splits["test"]), ("en-ta", joined("long", range(200, 220)))][::step]
    add_track(folder, first[0], test=first[1])
    with pytest.raises(InputError, match=f"of {first[0]}"):
        add_track(folder, second[0], test=second[1])


@pytest.mark.parametrize("replaced", [False, True])
def test_a_reference_inside_a_released_line_is_refused(folder, splits, joined, tmp_path, replaced):
    add_track(folder, "bn-en", train=joined("long", range(200, 220)), test=splits["dev"])
    release(folder, tmp_path / "r.zip")
    if replaced:
        add_track(folder, "bn-en", test=splits["dev"], replace=True)
    with pytest.raises(InputError, match=r"20 of 20.*earlier release"):
        add_track(folder, "ta-en", test=splits["test"])


def test_the_persian_set_loses_over_a_thousand(data, folder):
    corpus = data / "israr-fa-en"
    added = add_track(folder, "persian-english", train=corpus, dev=corpus, test=corpus)
    assert added.record.count("train", "leak") > 1000
    assert added.track.sources("test") == read_lines(corpus / "test.fa.gz")
    assert set(added.track.sources("test")).isdisjoint(added.track.sources("train"))
    assert not exposed(folder)


def test_tracks_end_the_same_in_either_order(tmp_path, corpus, snapshot):
    requests = [
        (
            "bn-en",
            {
                "train": corpus("a", range(60)),
                "dev": corpus("b", range(60, 80)),
                "test": corpus("c", range(80, 90)),
            },
        ),
        ("en-bn", {"train": corpus("d", range(10, 85)), "test": corpus("e", [0, 1, 61, 95])}),
    ]
    for name, order in (("one", requests), ("two", requests[::-1])):
        reports = [add_track(tmp_path / name, pair, **data) for pair, data in order]
        assert not exposed(tmp_path / name)
        assert reports[1].dropped_elsewhere == (
            {"bn-en": {"train": 2, "dev": 1}} if name == "one" else {"en-bn": {"train": 5}}
        )
    assert snapshot(tmp_path / "one" / "public") == snapshot(tmp_path / "two" / "public")


def test_keeping_one_tracks_leaks_does_not_expose_another(folder, splits, corpus):
    add_track(folder, "ta-en", test=corpus("other", range(5)))
    added = add_track(folder, "bn-en", **splits, keep_leaks=True)
    assert added.record.count("train", "other-track-leak") == 5


@pytest.mark.parametrize("pairs", [("en-ta", "ta-bn"), ("ta-bn", "en-ta"), ("bn-en", "en-bn")])
def test_a_source_that_is_a_hidden_reference_is_refused_and_the_advice_works(
    folder, splits, snapshot, pairs
):
    add_track(folder, pairs[0], **splits)
    before = snapshot(folder)
    for part in (None, "2/2"):
        with pytest.raises(
            InputError, match=f"add {pairs[0]} again with `replace=True` `test_part=1/2`"
        ):
            add_track(folder, pairs[1], **splits, test_part=part)
    assert snapshot(folder) == before
    add_track(folder, pairs[0], **splits, test_part="1/2", replace=True)
    with pytest.raises(InputError, match="has part 1/2"):
        add_track(folder, pairs[1], **splits, test_part="1/2")
    assert len(add_track(folder, pairs[1], **splits, test_part="2/2").track.sources("test")) == 10
    assert not exposed(folder)


def test_tracks_may_share_a_source_or_a_reference(folder, splits):
    for pair in ("en-ta", "en-bn"):
        assert len(add_track(folder / "a", pair, **splits).track.sources("test")) == 20
        assert len(add_track(folder / "b", pair[3:] + "-en", **splits).track.sources("test")) == 20


def test_what_a_release_gave_out_is_never_a_hidden_reference(folder, splits, corpus, tmp_path):
    add_track(folder, "bn-en", **splits)
    release(folder, tmp_path / "r.zip")
    add_track(folder, "bn-en", test=corpus("fresh", range(300, 310)), replace=True)
    with pytest.raises(InputError, match=r"earlier release.*test_part="):
        add_track(folder, "ta-en", test=splits["dev"])
    mixed = corpus("mixed", [400, 5, 401])
    with pytest.raises(InputError, match=r"1 of 3.*earlier release.*line 2.*test_part=1/1"):
        add_track(folder, "ta-en", test=mixed)
    assert len(add_track(folder, "ta-en", test=mixed, test_part="1/1").track.sources("test")) == 2


def test_a_split_avoids_what_is_released_and_other_test_sets(folder, corpus, tmp_path, sentences):
    first = add_track(folder, "bn-en", train=corpus("all", range(200))).track
    add_track(folder, "en-bn", train=corpus("all", range(200)))
    assert not exposed(folder) and len(first.sources("dev")) == 10
    release(folder, tmp_path / "r.zip")
    with pytest.raises(InputError, match="already shows the rest"):
        add_track(folder, "ta-en", train=corpus("all", range(200)))
    track = add_track(folder, "ta-en", train=corpus("more", range(240))).track
    assert set(track.references("test")[0]) <= set(sentences("en", range(200, 240)))


def test_parts_keep_documents_whole(data, folder):
    test = data / "wmt21-bn-hi" / "florestest2021.hi-bn.all.xml"

    tracks = [add_track(folder / k, "hi-bn", test=test, test_part=f"{k}/2").track for k in "12"]
    one, two = ({key[0] for key in track.source_text("test").layout.keys} for track in tracks)
    assert one.isdisjoint(two) and sum(len(track.sources("test")) for track in tracks) == 509
