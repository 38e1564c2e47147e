"""The hmnet service: REST, WebSocket streams, the protocols of OpenAI and Vosk, and a web page."""
