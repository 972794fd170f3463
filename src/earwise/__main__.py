from earwise.cli.main import main

main()
