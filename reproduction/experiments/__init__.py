"""A folder for each study, and beside them what several share."""
