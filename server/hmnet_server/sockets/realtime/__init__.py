"""The transcription sessions of OpenAI's Realtime API."""
