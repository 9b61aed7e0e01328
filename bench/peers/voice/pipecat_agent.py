"""Pipecat with its speed options: Flux's eager end of turn, and tokens streamed to the voice."""

import asyncio
import json
import os
import sys

from loguru import logger

logger.remove()
logger.add(sys.stderr, level="ERROR")

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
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
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.deepgram.flux.stt import DeepgramFluxSTTService
from pipecat.services.deepgram.tts import DeepgramTTSService
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.tts_service import TextAggregationMode
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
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


async def twilio_serializer(websocket):
    await websocket.receive_json()
    start = (await websocket.receive_json())["start"]
    return TwilioFrameSerializer(start["streamSid"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))


async def take_call(websocket, plan, parcel_status, _http):
    serializer, rate = (await twilio_serializer(websocket), PHONE_RATE) if plan.isOnPhone else (RawAudio(), SAMPLE_RATE)
    transport = FastAPIWebsocketTransport(
        websocket,
        FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer),
    )
    stt = DeepgramFluxSTTService(
        api_key=DEEPGRAM_KEY,
        url=f"{DEEPGRAM_URL}/v2/listen",
        enable_eager_end_of_turn=True,
        settings=DeepgramFluxSTTService.Settings(eot_timeout_ms=plan.endpointMs),
    )
    llm = OpenAILLMService(
        base_url=os.environ["OPENAI_BASE_URL"],
        settings=OpenAILLMService.Settings(model="gpt-4o-mini", system_instruction=plan.prompt),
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
    user, assistant = LLMContextAggregatorPair(LLMContext(tools=ToolsSchema([tool])))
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
