"""Django REST framework with its stock router and renderers: `python rest_framework_shop.py BOOKS.json`.

It prints its port. Each of the stock paginators has a root of its own.
"""

import json
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=["rest_framework"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    REST_FRAMEWORK={"PAGE_SIZE": 5, "DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None},
)
django.setup()
urlpatterns = []


def serve(books):
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path
    from rest_framework import pagination, routers, viewsets

    def listing(rows, paginator):
        class Rows(viewsets.GenericViewSet):
            pagination_class, queryset = paginator, rows

            def list(self, request):
                return self.get_paginated_response(self.paginate_queryset(rows))

        return Rows

    people = [{"name": name} for name in sorted({name for book in books for name in book["author"]})]
    rows = [book | {"author": [{"name": name} for name in book["author"]]} for book in books]
    paginators = {"numbered": pagination.PageNumberPagination, "offset": pagination.LimitOffsetPagination}
    for name, paginator in paginators.items():
        router = routers.DefaultRouter()
        router.register("people", listing(people, paginator), basename="people")
        router.register("shelf", listing(rows, paginator), basename="shelf")
        urlpatterns.append(path(f"{name}/", include((router.urls, name))))
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(json.loads(Path(sys.argv[1]).read_text()))
