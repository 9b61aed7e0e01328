"""Serves one peer's voice agent on a WebSocket that speaks as the benchmark's caller does.

Usage: host.py PEER PLAN_JSON. All calls share this one process, and nothing is checked, guarded or recorded.
"""

import importlib
import json
import socket
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import uvicorn
from fastapi import FastAPI, WebSocket

peer = importlib.import_module(f"{sys.argv[1]}_agent")
plan = SimpleNamespace(**json.loads(sys.argv[2]))
listener = socket.create_server(("127.0.0.1", 0))
# Accepted sockets inherit it. Node sets it on its own.
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@asynccontextmanager
async def lifespan(app: FastAPI):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as app.state.http:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        yield


app = FastAPI(lifespan=lifespan)


async def parcel_status(reference: str) -> dict:
    async with app.state.http.post(plan.toolUrl, json={"reference": reference}) as response:
        return await response.json()


@app.websocket("/")
async def call(websocket: WebSocket):
    await websocket.accept()
    prompt = plan.prompt
    if plan.reply == "prefetch":
        prompt += f" The caller's parcel: {json.dumps(await parcel_status('P-100000'))}"
    await peer.take_call(websocket, plan, prompt, parcel_status, app.state.http)


config = uvicorn.Config(app, loop="uvloop", log_level="error", ws_per_message_deflate=False)
uvicorn.Server(config).run([listener])
