"""What mutascope runs inside the user's interpreter. It needs only pytest, and decides nothing."""
