"""The first screen, the glossary, the shortcuts and the tools found."""
