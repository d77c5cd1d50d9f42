import os

# onnxruntime reports its use unless told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
