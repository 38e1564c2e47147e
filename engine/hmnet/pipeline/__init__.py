"""From audio to results: the first pass, and the stages that each finished segment goes through."""
