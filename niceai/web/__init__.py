"""The sign-in gate, routes, navigation and shared widgets."""
