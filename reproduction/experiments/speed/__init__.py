"""The measurements of ``python -m reproduction.bench``. Each runs alone, in a process of its own."""
