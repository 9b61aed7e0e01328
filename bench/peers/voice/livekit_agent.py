"""LiveKit Agents with its speed options: preemptive generation and synthesis, on Flux's eager end of turn or on Nova's
first final result. There is no room: the socket stands in for WebRTC.

Its voice model cannot hear the caller's tones, so loudness stands in for it."""

import asyncio
import logging
import os
import time
from contextlib import nullcontext, suppress

import numpy
from fastapi import WebSocketDisconnect
from livekit import rtc
from livekit.agents import Agent, AgentSession, RunContext, StopResponse, function_tool, inference
from livekit.agents.voice import io
from livekit.plugins import deepgram, openai

SAMPLE_RATE = 16_000
DEEPGRAM_URL = os.environ["DEEPGRAM_BASE_URL"]

logging.getLogger("livekit").setLevel(logging.ERROR)


class Loudness:
    def predict(self, samples):
        return float(numpy.abs(samples).max() > 1000)

    def reset(self):
        pass


inference.vad._NativeVAD = Loudness


def listening(plan, http):
    if plan.listener == "flux":
        url = f"{DEEPGRAM_URL}/v2/listen"
        stt = deepgram.STTv2(base_url=url, eager_eot_threshold=0.5, eot_timeout_ms=plan.endpointMs, http_session=http)
        return stt, {"turn_detection": "stt", "endpointing": {"min_delay": 0}}
    # The default endpoint, 25 ms, would spend the three preemptive attempts on the gaps between the caller's words.
    stt = deepgram.STT(base_url=f"{DEEPGRAM_URL}/v1/listen", endpointing_ms=50, http_session=http)
    return stt, {"turn_detection": "vad", "endpointing": {"min_delay": plan.endpointMs / 1000}}


class Microphone(io.AudioInput):
    def __init__(self):
        super().__init__(label="socket")
        self.frames = asyncio.Queue()

    async def __anext__(self):
        audio = await self.frames.get()
        return rtc.AudioFrame(audio, SAMPLE_RATE, 1, len(audio) // 2)


class Loudspeaker(io.AudioOutput):
    """Sends audio as soon as it has it, and reports playback by the clock."""

    def __init__(self, websocket):
        super().__init__(label="socket", sample_rate=SAMPLE_RATE, capabilities=io.AudioOutputCapabilities(pause=False))
        self.websocket = websocket
        self.started_at = None
        self.sent_seconds = 0.0
        self.timer = None

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if self.started_at is None:
            self.started_at = time.time()
            self.on_playback_started(created_at=self.started_at)
        self.sent_seconds += frame.duration
        await self.send(bytes=bytes(frame.data))

    def flush(self):
        super().flush()
        if self.started_at is not None and not self.timer:
            remaining = self.started_at + self.sent_seconds - time.time()
            self.timer = asyncio.get_running_loop().call_later(remaining, self.finish, False)

    def clear_buffer(self):
        if self.started_at is not None:
            self.clearing = asyncio.create_task(self.send(text='{"type":"clear_audio"}'))
            self.finish(True)

    def finish(self, interrupted):
        if self.timer:
            self.timer.cancel()
        played = min(self.sent_seconds, time.time() - self.started_at)
        self.started_at, self.sent_seconds, self.timer = None, 0.0, None
        super().flush()
        self.on_playback_finished(playback_position=played, interrupted=interrupted)

    async def send(self, **frame):
        with suppress(WebSocketDisconnect, RuntimeError):
            await self.websocket.send({"type": "websocket.send", **frame})


async def take_call(websocket, plan, prompt, parcel_status, http):
    @function_tool(description=plan.toolDescription)
    async def find_parcel(context: RunContext, reference: str):
        filler = plan.filler and context.with_filler(plan.filler["text"], delay=plan.filler["delayMs"] / 1000)
        async with filler or nullcontext():
            result = await parcel_status(reference)
        if plan.reply == "model":
            return result
        context.session.say(f"It has {result['status']}.")
        raise StopResponse

    stt, turn_ending = listening(plan, http)
    session = AgentSession(
        stt=stt,
        llm=openai.LLM(model="gpt-4o-mini", base_url=os.environ["OPENAI_BASE_URL"]),
        tts=deepgram.TTS(base_url=f"{DEEPGRAM_URL}/v1/speak", sample_rate=SAMPLE_RATE, http_session=http),
        vad=inference.VAD(),
        turn_handling={
            **turn_ending,
            # The adaptive mode asks LiveKit's hosted model.
            "interruption": {"mode": "vad", "min_duration": 0.05, "resume_false_interruption": False},
            "preemptive_generation": {"enabled": True, "preemptive_tts": True},
        },
        aec_warmup_duration=None,
        user_away_timeout=None,
    )
    session.input.audio = microphone = Microphone()
    session.output.audio = Loudspeaker(websocket)
    tools = [] if plan.reply == "plain" else [find_parcel]
    await session.start(Agent(instructions=prompt, tools=tools), record=False)
    async for audio in websocket.iter_bytes():
        microphone.frames.put_nowait(audio)
    await session.aclose()
