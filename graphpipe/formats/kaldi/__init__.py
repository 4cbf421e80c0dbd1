"""The files of a Kaldi or Vosk model that shape its graph."""
