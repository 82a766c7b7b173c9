"""The views of an Ascend C operator that is run here."""
