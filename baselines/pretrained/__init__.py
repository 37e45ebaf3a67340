"""Models from the Hugging Face Hub, as they are or fine-tuned."""

from mtkit.metrics.learned.hub import require_extra

require_extra("The baseline `pretrained`", "peft")
