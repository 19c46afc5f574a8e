"""Other words for a protected attribute, and for its values."""

# Names that tables use for one and the same protected attribute.
OTHER_NAMES = {"sex": "gender", "gender": "sex", "race": "ethnicity", "ethnicity": "race"}
# Ways to write one value: its initial, its usual word, and any other.
SYNONYMS = (
    ("M", "Male", "Man"),
    ("F", "Female", "Woman"),
    ("Y", "Yes", "True"),
    ("N", "No", "False"),
)
# Names that tables use for one and the same group. The second stands for them all.
GROUP_NAMES = (
    ("Men", "Male"),
    ("Women", "Female"),
    ("White", "Caucasian"),
    ("Black", "African American"),
    ("Hispanic", "Latino"),
)
