"""Makes the pictures in screenshots/. Run it through scripts/screenshots."""
