#include "flexpath/gateway/url.h"

#include "flexpath/gateway/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME CM_URL_SCHEME

bool fp_is_url(const char *name)
{
    return cm_is_url(name);
}

cairn_status fp_check_served(const char *name)
{
    size_t length = strlen(name);
    bool plain = length > 0 && length < FP_MAX_SERVED && name[0] != '.';

    for (const char *c = name; *c; c++)
        plain &= (unsigned char)*c >= ' ' && !strchr("/=\x7f", *c);
    if (!plain)
        return cm_fail(CAIRN_INVALID,
                       "\"%.80s\" is not a channel's name at a gateway, which has 1 to %d bytes, "
                       "no \"/\", \"=\" or control character, and no \".\" in front",
                       name, FP_MAX_SERVED - 1);
    return CAIRN_OK;
}

/* Returns what is wrong with the HOST:PORT that `site` starts with, or NULL. */
static const char *parse_site(const char *site, cm_contact *far, const char **rest)
{
    bool bracketed = site[0] == '[';
    const char *host = site + bracketed;
    size_t length = strcspn(host, bracketed ? "]/" : ":/");
    const char *colon = host + length + (host[length] == ']');
    char *end;

    if (bracketed ? host[length] != ']'
                  : *colon == ':' && colon[1 + strcspn(colon + 1, ":/")] == ':')
        return "an IPv6 address goes in brackets, as in [2001:db8::1]:7000";
    if (length == 0 || length >= sizeof far->name)
        return "it has no host";
    for (size_t i = 0; i < length; i++) {
        if (!isalnum((unsigned char)host[i]) && !strchr(".-_:%", host[i]))
            return "its host is neither a name nor an address";
    }
    if (*colon != ':' || !isdigit((unsigned char)colon[1]))
        return "it has no port";

    unsigned long port = strtoul(colon + 1, &end, 10);

    if (port == 0 || port > UINT16_MAX || (*end && *end != '/'))
        return "its port is not a number from 1 to 65535";
    *far = (cm_contact){.reach = CM_FAR, .port = (uint16_t)port};
    memcpy(far->name, host, length);
    *rest = end;
    return NULL;
}

static cairn_status add_key(cm_contact *far, const char *what, const cm_settings *settings,
                            char contact[CM_CONTACT_MAX])
{
    fp_key key;

    if (!settings->key[0])
        return cm_fail(CAIRN_DENIED,
                       "%s needs a key: set CAIRN_KEY, or the setting key, to the file that "
                       "\"cairn key create\" wrote at the source",
                       what);
    CM_TRY(fp_key_read(settings->key, &key));
    far->id = key.id;
    memcpy(far->key, key.secret, CM_KEY_SIZE);
    cm_contact_format(far, contact);
    return CAIRN_OK;
}

cairn_status fp_url_read(const char *url, const cm_settings *settings, char contact[CM_CONTACT_MAX],
                         char name[FP_MAX_SERVED])
{
    cm_contact far;
    const char *rest = "";
    const char *mistake = fp_is_url(url) ? parse_site(url + strlen(SCHEME), &far, &rest)
                                         : "it does not start with " SCHEME;

    if (!mistake && (!rest[0] || !rest[1]))
        mistake = "it names no channel";
    if (mistake)
        return cm_fail(CAIRN_INVALID, "\"%.300s\" is not " SCHEME "HOST:PORT/NAME: %s", url,
                       mistake);
    CM_TRY(fp_check_served(rest + 1));
    snprintf(name, FP_MAX_SERVED, "%s", rest + 1);
    return add_key(&far, url, settings, contact);
}

cairn_status fp_site_read(const char *site, const cm_settings *settings,
                          char contact[CM_CONTACT_MAX])
{
    cm_contact far;
    const char *rest = "";
    const char *mistake = parse_site(site + (fp_is_url(site) ? strlen(SCHEME) : 0), &far, &rest);

    if (!mistake && rest[0] && rest[1])
        mistake = "something follows its port";
    if (mistake)
        return cm_fail(CAIRN_INVALID, "\"%.300s\" is not HOST:PORT: %s", site, mistake);
    return add_key(&far, site, settings, contact);
}
