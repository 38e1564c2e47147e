"""Whisper's encoder and attention decoder on ONNX Runtime, for clips of their real length."""
