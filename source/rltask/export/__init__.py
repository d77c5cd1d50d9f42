"""A trained policy as files for a robot: ONNX, TorchScript and a description of their inputs and outputs."""
