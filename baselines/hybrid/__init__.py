"""`smt` and a Transformer in one model, combined with weights tuned on dev."""
