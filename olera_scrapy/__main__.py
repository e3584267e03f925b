from olera_scrapy.cli import main

main()
