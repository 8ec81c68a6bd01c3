"""The parts of ``map_tiles``, which is built on ``windows`` and ``add_windows``."""
