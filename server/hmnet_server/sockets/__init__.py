"""The WebSocket protocols, each an adapter over `live.LiveStream`."""
