"""The names of the files in a run's folder."""

MODEL = "model.onnx"
RECIPE = "recipe.toml"
METRICS = "metrics.jsonl"
CHECKPOINT = "checkpoint.safetensors"
SPLIT = "split.json"
FINDINGS = "findings.json"
REPORT = "report.html"
ALL = CHECKPOINT, MODEL, RECIPE, METRICS, SPLIT, FINDINGS, REPORT
