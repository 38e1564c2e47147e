#!/bin/sh
# Take out of a Python environment what a server never uses. Needs `strip`, from binutils.
set -eu
cd "$1"/lib/python*/site-packages

rm -f onnxruntime/capi/libonnxruntime.so.*  # the C interface; Python's module has its own copy
rm -rf onnxruntime/quantization onnxruntime/tools onnxruntime/transformers
rm -rf hf_xet hf_xet-*  # downloads then use plain HTTP
rm -rf pyopenjtalk/htsvoice  # for synthesis
find numba numpy -type d -name tests -prune -exec rm -rf {} +
find av llvmlite pyopenjtalk regex yaml -name '*.so' -exec strip {} +
