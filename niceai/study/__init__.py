"""What people do. Every call takes the acting user, so blinding is enforced in one layer."""
