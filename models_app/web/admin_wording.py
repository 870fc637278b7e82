"""Name the strings of Django's admin whose Chinese is stilted or missing.

Naming them here puts them in capsite's own catalog, which Django reads ahead of the admin's.
"""

from django.utils.translation import gettext_noop

REWORDED = [
    gettext_noop(" By %(filter_title)s "),
    gettext_noop("%(model_name)s with this %(field_label)s already exists."),
    gettext_noop("A user with that username already exists."),
    gettext_noop("Action:"),
    gettext_noop("Add"),
    gettext_noop("Add %(name)s"),
    gettext_noop("Add %s"),
    gettext_noop("Add link"),
    gettext_noop("After you’ve created a user, you’ll be able to edit more user options."),
    gettext_noop(
        'Are you sure you want to delete the %(object_name)s "%(escaped_object)s"? All of the following related items '
        "will be deleted:"
    ),
    gettext_noop(
        "Are you sure you want to delete the selected %(objects_name)s? All of the following objects and their related "
        "items will be deleted:"
    ),
    gettext_noop("Cannot delete %(name)s"),
    gettext_noop("Change %s"),
    gettext_noop("Change or view list link"),
    gettext_noop("Delete selected %(verbose_name_plural)s"),
    gettext_noop(
        "Deleting the %(object_name)s '%(escaped_object)s' would require deleting the following protected related "
        "objects:"
    ),
    gettext_noop(
        "Deleting the selected %(objects_name)s would require deleting the following protected related objects:"
    ),
    gettext_noop("Designates that this user has all permissions without explicitly assigning them."),
    gettext_noop(
        "Designates whether this user should be treated as active. Unselect this instead of deleting accounts."
    ),
    gettext_noop("Enter the same password as before, for verification."),
    gettext_noop("Filter"),
    gettext_noop("Log out"),
    gettext_noop("Model name"),
    gettext_noop("My actions"),
    gettext_noop("New password confirmation"),
    gettext_noop("None available"),
    gettext_noop("Password confirmation"),
    gettext_noop("Recent actions"),
    gettext_noop("Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only."),
    gettext_noop("Save and add another"),
    gettext_noop("Select %s to change"),
    gettext_noop("Select %s to view"),
    gettext_noop("The %(name)s “%(obj)s” was deleted successfully."),
    gettext_noop("The {name} “{obj}” was added successfully."),
    gettext_noop("The {name} “{obj}” was added successfully. You may add another {name} below."),
    gettext_noop("The {name} “{obj}” was changed successfully."),
    gettext_noop("The {name} “{obj}” was changed successfully. You may add another {name} below."),
    gettext_noop("The {name} “{obj}” was changed successfully. You may edit it again below."),
    gettext_noop("View %s"),
    gettext_noop("Your password can’t be a commonly used password."),
    gettext_noop("active"),
    gettext_noop("group"),
    gettext_noop("groups"),
    gettext_noop("superuser status"),
]
