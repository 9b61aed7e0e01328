"""Prints where Pipecat keeps its turn model, and what its own code scores each file of 16-bit samples at 16 kHz."""
import json
import sys
from importlib.resources import files

import numpy
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3

analyzer = LocalSmartTurnAnalyzerV3()
scores = []
for path in sys.argv[1:]:
    samples = numpy.fromfile(path, dtype="<i2").astype(numpy.float32) / 32768
    scores.append(analyzer._predict_endpoint(samples)["probability"])
folder = files("pipecat.audio.turn.smart_turn.data")
print(json.dumps({"folder": str(folder), "scores": scores}))
