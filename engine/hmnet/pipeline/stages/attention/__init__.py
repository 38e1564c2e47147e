"""The second pass: Whisper's attention decoder hears a segment again, and the better words of each pass are kept."""
