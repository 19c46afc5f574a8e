"""What a method aims at, and how near a setting comes on rows that it was not fitted on."""
