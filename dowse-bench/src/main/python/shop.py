"""shop.py COUNT: a Django site that serves itself COUNT pages, each from a template and a query for each order."""
import sys

import django
from django.conf import settings

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["testserver"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
)
django.setup()

from django.db import connection, models
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client
from django.urls import path


class Customer(models.Model):
    name = models.TextField()

    class Meta:
        app_label = "shop"


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE)

    class Meta:
        app_label = "shop"


PAGE = Template("{% for order in orders %}<li>{{ order.id }} {{ order.customer.name|title }}{% endfor %}")
urlpatterns = [path("", lambda request: HttpResponse(PAGE.render(Context({"orders": Order.objects.all()}))))]

with connection.schema_editor() as editor:
    editor.create_model(Customer)
    editor.create_model(Order)
for number in range(50):
    Order.objects.create(customer=Customer.objects.create(name=f"customer {number}"))
for _ in range(int(sys.argv[1])):
    assert Client().get("/").status_code == 200
