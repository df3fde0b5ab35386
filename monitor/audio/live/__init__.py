"""Live audio: devices, streams, pipes and followed folders."""
