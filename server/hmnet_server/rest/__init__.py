"""The HTTP routes: hmnet's own and OpenAI's."""
