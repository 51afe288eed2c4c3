"""What every test shares: options, prepared blocks and result folders."""
