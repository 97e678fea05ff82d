"""Talking to a server with OpenAI's chat API. Nothing here knows of entities."""
