"""Real decoders. Each takes a graph and matrices of log probabilities, and gives the word ids of each."""

import numpy as np

from .outside import kaldi, require_module

_FEATURES = 80
_CHUNK_FRAMES = 20


def decode_faster(graph, matrices, folder):
    command = f"decode-faster --acoustic-scale=1 --allow-partial=false '{graph}' ark:scores.ark ark,t:-"
    return _run_kaldi(command, matrices, folder)


def latgen_faster_mapped(graph, matrices, folder):
    """With a transition model whose transition ids are columns plus one."""
    phones = " ".join(str(column + 1) for column in range(matrices[0].shape[1]))
    (folder / "topo").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones>\n"
        "<State> 0 <PdfClass> 0 <Transition> 1 1.0 </State> <State> 1 </State> </TopologyEntry> </Topology>"
    )
    command = (
        "gmm-init-mono topo 1 model tree; latgen-faster-mapped --acoustic-scale=1 --allow-partial=false "
        f"model '{graph}' ark:scores.ark ark:lattices ark,t:-"
    )
    return _run_kaldi(command, matrices, folder)


def _run_kaldi(command, matrices, folder):
    texts = ("\n".join(" ".join(map(str, row)) for row in matrix.tolist()) for matrix in matrices)
    (folder / "scores.ark").write_text("".join(f"u{i} [\n{text} ]\n" for i, text in enumerate(texts)))
    return [[int(word) for word in line.split()[1:]] for line in kaldi(command, folder).splitlines()]


def kaldi_decoder(graph, matrices, fst_type="vector"):
    """With the beam and max_active that sherpa-onnx has."""
    kaldifst, package = require_module("kaldifst"), require_module("kaldi_decoder")
    fst = {"vector": kaldifst.StdVectorFst, "const": kaldifst.StdConstFst}[fst_type].read(str(graph))
    decoder = package.FasterDecoder(fst, package.FasterDecoderOptions(beam=16, max_active=3000))
    results = []
    for matrix in matrices:
        decoder.decode(package.DecodableCtc(matrix))
        words = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]
        results.append(list(words) if decoder.reached_final() else [])
    return results


def sherpa_offline(out, matrices, folder):
    """Whole results. The stand-in model picks the matrix by the length of the audio."""
    onnx, sherpa = require_module("onnx"), require_module("sherpa_onnx")
    longest = max(map(len, matrices))
    padded = np.stack([np.pad(matrix, ((0, longest - len(matrix)), (0, 0))) for matrix in matrices])
    constants = {"all": padded, "lengths": np.array(list(map(len, matrices))), "one": np.array([1])}
    nodes = [
        onnx.helper.make_node("Sub", ["frames", "one"], ["index"]),
        onnx.helper.make_node("Gather", ["all", "index"], ["scores"]),
        onnx.helper.make_node("Gather", ["lengths", "index"], ["length"]),
    ]
    inputs = {"features": ("FLOAT", [1, None, _FEATURES]), "frames": ("INT64", [1])}
    outputs = {"scores": ("FLOAT", [1, None, padded.shape[2]]), "length": ("INT64", [1])}
    model = _save_model(folder, nodes, inputs, outputs, constants)
    recognizer = sherpa.OfflineRecognizer.from_zipformer_ctc(
        model=model, tokens=str(out / "tokens.txt"), ctc_graph=str(out / "HLG.fst")
    )
    results = []
    for index in range(len(matrices)):
        stream = recognizer.create_stream()
        stream.accept_waveform(16000, np.zeros(160 * (index + 1), np.float32))
        recognizer.decode_stream(stream)
        results.append(stream.result)
    return results


def sherpa_online(out, matrix, folder):
    """The whole result. The stand-in model gives all frames for its first chunk."""
    onnx, sherpa = require_module("onnx"), require_module("sherpa_onnx")
    states = {f"state{index}": ("FLOAT" if index < 7 else "INT64", None) for index in range(8)}
    nodes = [onnx.helper.make_node("Identity", [name], [f"next_{name}"]) for name in ["scores", *states]]
    inputs = {"features": ("FLOAT", [1, _CHUNK_FRAMES, _FEATURES])} | states
    outputs = {
        f"next_{name}": kind for name, kind in ({"scores": ("FLOAT", [1, *matrix.shape])} | states).items()
    }
    sizes = ["encoder_dims", "query_head_dims", "value_head_dims", "num_heads", "num_encoder_layers"]
    metadata = dict.fromkeys([*sizes, "left_context_len"], "1") | {"cnn_module_kernels": "3"}
    metadata |= dict.fromkeys(["T", "decode_chunk_len"], str(_CHUNK_FRAMES))
    model = _save_model(folder, nodes, inputs, outputs, {"scores": matrix[None]}, metadata)
    recognizer = sherpa.OnlineRecognizer.from_zipformer2_ctc(
        tokens=str(out / "tokens.txt"), model=model, ctc_graph=str(out / "HLG.fst"), num_threads=1
    )
    stream = recognizer.create_stream()
    stream.accept_waveform(16000, np.zeros(16000, np.float32))
    recognizer.decode_stream(stream)
    return recognizer.get_result_all(stream)


def _save_model(folder, nodes, inputs, outputs, constants, metadata=None):
    onnx = require_module("onnx")
    inputs, outputs = (
        [
            onnx.helper.make_tensor_value_info(name, getattr(onnx.TensorProto, kind), shape)
            for name, (kind, shape) in values.items()
        ]
        for values in (inputs, outputs)
    )
    initializers = [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = onnx.helper.make_graph(nodes, "replay", inputs, outputs, initializers)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8)
    onnx.helper.set_model_props(model, metadata or {})
    onnx.save(model, folder / "replay.onnx")
    return str(folder / "replay.onnx")
