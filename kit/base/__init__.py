"""What every other package may use: errors, safe writes, format versions, languages, compiling."""
