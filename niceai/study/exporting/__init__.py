"""The study's records and images as files, with pseudonyms unless asked otherwise."""
