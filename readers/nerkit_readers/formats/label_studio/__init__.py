"""Label Studio's exports: its tasks in their two shapes, the regions and their links, and the reader."""
