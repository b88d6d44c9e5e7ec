"""From the files of each CI system to the shell text of its jobs."""
