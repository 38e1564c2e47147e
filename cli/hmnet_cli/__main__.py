from hmnet_cli.main import main

main()
