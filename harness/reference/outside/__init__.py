"""A second opinion from tinygrad's emulator. It shares no code with lanewise, not even the loader."""
