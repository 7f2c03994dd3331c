"""What a coordinator does to cases that are already in the study."""
