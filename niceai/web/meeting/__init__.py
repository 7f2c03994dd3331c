"""The meeting's screen: one component that owns the image, the grades and the keyboard."""
