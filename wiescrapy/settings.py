BOT_NAME = "wiescrapy"
COMMANDS_MODULE = "wiescrapy.commands"
