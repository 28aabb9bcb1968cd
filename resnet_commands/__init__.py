"""The command line: flags, printing, signals and process set-up. The work is resnet_core's."""
