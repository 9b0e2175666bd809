"""LightningDataModules and their batch loaders."""
