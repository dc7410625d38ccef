"""Builds small TFLite files, and runs them on LiteRT's reference kernels."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as fb
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def _made(kind, **fields):
    item = kind()
    assert fields.keys() <= vars(item).keys(), fields
    vars(item).update(fields)
    return item


class Tflite:
    """A tensor is its index. A quantisation is a scale, a zero point and perhaps an axis."""

    def __init__(self):
        self.tensors, self.operators, self.codes, self.inputs = [], [], [], []
        self.buffers = [fb.BufferT()]

    def tensor(self, shape, dtype="float32", quantisation=None, name=None, **more):
        if quantisation:
            scale, zero, *axis = quantisation
            scale, zero = np.broadcast_arrays(np.ravel(scale), zero)
            more["quantization"] = _made(
                fb.QuantizationParametersT,
                scale=scale.astype("f4"),
                zeroPoint=zero.astype("i8"),
                quantizedDimension=sum(axis),
            )
        kind = getattr(fb.TensorType, np.dtype(dtype).name.upper())
        name = f"t{len(self.tensors)}" if name is None else name
        self.tensors.append(_made(fb.TensorT, shape=list(shape), type=kind, name=name, **more))
        return len(self.tensors) - 1

    def input(self, *args, **more):
        self.inputs.append(self.tensor(*args, **more))
        return self.inputs[-1]

    def constant(self, array, quantisation=None, **more):
        """A list is of s32."""
        array = np.array(array, "i4") if isinstance(array, list) else np.asarray(array)
        self.buffers.append(_made(fb.BufferT, data=np.frombuffer(array.tobytes(), "u1")))
        more = {"shape": array.shape, "buffer": len(self.buffers) - 1} | more
        return self.tensor(dtype=array.dtype, quantisation=quantisation, **more)

    def sparse(self, matrix, block):
        """In compressed rows of blocks, each of which is a run along a row."""
        blocks = matrix.reshape(len(matrix), -1, block)
        rows, columns = np.nonzero(blocks.any(2))
        ends = np.searchsorted(rows, range(len(matrix) + 1))
        compressed = _made(fb.DimensionMetadataT, format=fb.DimensionType.SPARSE_CSR)
        for field, values in (("arraySegments", ends), ("arrayIndices", columns)):
            setattr(compressed, f"{field}Type", fb.SparseIndexVector.Uint8Vector)
            setattr(compressed, field, _made(fb.Uint8VectorT, values=values.astype("u1")))
        outer, inner = (_made(fb.DimensionMetadataT, denseSize=n) for n in (len(matrix), block))
        levels = {"traversalOrder": [0, 1, 2], "dimMetadata": [outer, compressed, inner]}
        sparsity = _made(fb.SparsityParametersT, blockMap=[1], **levels)
        return self.constant(blocks[rows, columns], shape=matrix.shape, sparsity=sparsity)

    def custom(self, name, inputs, outputs, options):
        """`options` are bytes."""
        self.operator("CUSTOM", inputs, outputs)
        self.codes[-1].customCode, self.operators[-1].customOptions = name, list(options)
        return outputs

    def operator(self, name, inputs, outputs, options=None, **fields):
        """`options` is its table's name, short of `Options`. Arrays and lists become constants."""
        code = getattr(fb.BuiltinOperator, name)
        self.codes.append(
            _made(fb.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        )
        self.codes[-1].version += name == "BROADCAST_TO"  # which has no first one
        inputs = [x if isinstance(x, int) else self.constant(x) for x in inputs]
        entry = _made(
            fb.OperatorT,
            opcodeIndex=len(self.operators),
            inputs=inputs,
            outputs=np.ravel(outputs).tolist(),
        )
        if options:
            entry.builtinOptionsType = getattr(fb.BuiltinOptions, f"{options}Options")
            entry.builtinOptions = _made(getattr(fb, f"{options}OptionsT"), **fields)
        self.operators.append(entry)
        return outputs

    def save(self, path, outputs):
        graph = _made(
            fb.SubGraphT,
            tensors=self.tensors,
            inputs=self.inputs,
            outputs=np.ravel(outputs).tolist(),
            operators=self.operators,
        )
        model = _made(
            fb.ModelT, version=3, operatorCodes=self.codes, subgraphs=[graph], buffers=self.buffers
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def reference(path, inputs):
    """The outputs by name."""
    lite = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    for port in lite.get_input_details():
        lite.resize_tensor_input(port["index"], inputs[port["name"]].shape)
    lite.allocate_tensors()
    for port in lite.get_input_details():
        lite.set_tensor(port["index"], inputs[port["name"]])
    lite.invoke()
    return {port["name"]: lite.get_tensor(port["index"]) for port in lite.get_output_details()}
