"""How ``convert`` changes the boundaries that a module's code makes by calling PyTorch."""
