"""Pipecat with its speed options: Flux's eager end of turn, Finalize on Nova, and tokens streamed to the voice.

Its voice and turn models cannot judge the caller's tones. Loudness stands in for the first, and for the second the turn
ends as soon as Nova's words are in, as if Smart Turn said "complete" in no time."""

import asyncio
import json
import os
import sys

import numpy
from loguru import logger

logger.remove()
logger.add(sys.stderr, level="ERROR")

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADParams
from pipecat.frames.frames import (
    FunctionCallResultProperties,
    InputAudioRawFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.deepgram.flux.stt import DeepgramFluxSTTService
from pipecat.services.deepgram.stt import DeepgramSTTService
from pipecat.services.deepgram.tts import DeepgramTTSService
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.tts_service import TextAggregationMode
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

SAMPLE_RATE = 16_000
PHONE_RATE = 8_000
DEEPGRAM_KEY = os.environ["DEEPGRAM_API_KEY"]
DEEPGRAM_URL = os.environ["DEEPGRAM_BASE_URL"].replace("http", "ws", 1)


class RawAudio(FrameSerializer):
    async def serialize(self, frame):
        if isinstance(frame, InterruptionFrame):
            return json.dumps({"type": "clear_audio"})
        return frame.audio if isinstance(frame, OutputAudioRawFrame) else None

    async def deserialize(self, data):
        return InputAudioRawFrame(audio=data, sample_rate=SAMPLE_RATE, num_channels=1)


class Loudness(VADAnalyzer):
    def num_frames_required(self):
        return self.sample_rate // 50

    def voice_confidence(self, buffer):
        return float(numpy.frombuffer(buffer, numpy.int16).max() > 1000)


def listening(plan):
    if plan.listener == "flux":
        settings = DeepgramFluxSTTService.Settings(eot_timeout_ms=plan.endpointMs)
        url = f"{DEEPGRAM_URL}/v2/listen"
        stt = DeepgramFluxSTTService(api_key=DEEPGRAM_KEY, url=url, enable_eager_end_of_turn=True, settings=settings)
        return stt, LLMUserAggregatorParams()
    # Nova's own endpoint, 10 ms by default, would end a result at every word of the caller's.
    settings = DeepgramSTTService.Settings(endpointing=plan.endpointMs)
    return DeepgramSTTService(api_key=DEEPGRAM_KEY, base_url=DEEPGRAM_URL, settings=settings), LLMUserAggregatorParams(
        vad_analyzer=Loudness(params=VADParams(start_secs=0.1, min_volume=0)),
        user_turn_strategies=UserTurnStrategies(stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0)]),
    )


async def twilio_serializer(websocket):
    await websocket.receive_json()
    start = (await websocket.receive_json())["start"]
    return TwilioFrameSerializer(start["streamSid"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))


async def take_call(websocket, plan, prompt, parcel_status, _http):
    serializer, rate = (await twilio_serializer(websocket), PHONE_RATE) if plan.isOnPhone else (RawAudio(), SAMPLE_RATE)
    transport = FastAPIWebsocketTransport(
        websocket,
        FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer),
    )
    stt, turn_taking = listening(plan)
    llm = OpenAILLMService(
        base_url=os.environ["OPENAI_BASE_URL"],
        settings=OpenAILLMService.Settings(model="gpt-4o-mini", system_instruction=prompt),
    )
    tts = DeepgramTTSService(
        api_key=DEEPGRAM_KEY, base_url=DEEPGRAM_URL, text_aggregation_mode=TextAggregationMode.TOKEN
    )

    async def find_parcel(call):
        lookup = asyncio.ensure_future(parcel_status(call.arguments["reference"]))
        if plan.filler:
            await asyncio.wait([lookup], timeout=plan.filler["delayMs"] / 1000)
            if not lookup.done():
                await llm.push_frame(TTSSpeakFrame(plan.filler["text"], append_to_context=False))
        result = await lookup
        if plan.reply == "message":
            await llm.push_frame(TTSSpeakFrame(f"It has {result['status']}."))
        await call.result_callback(result, properties=FunctionCallResultProperties(run_llm=plan.reply == "model"))

    llm.register_function("find_parcel", find_parcel)
    tool = FunctionSchema("find_parcel", plan.toolDescription, {"reference": {"type": "string"}}, ["reference"])
    context = LLMContext() if plan.reply == "plain" else LLMContext(tools=ToolsSchema([tool]))
    user, assistant = LLMContextAggregatorPair(context, user_params=turn_taking)
    worker = PipelineWorker(
        Pipeline([transport.input(), stt, user, llm, tts, transport.output(), assistant]),
        params=PipelineParams(audio_in_sample_rate=rate, audio_out_sample_rate=rate),
        enable_rtvi=False,
        enable_turn_tracking=False,
    )

    @transport.event_handler("on_client_disconnected")
    async def hang_up(*_):
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
