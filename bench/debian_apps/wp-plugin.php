<?php
// Nothing leaves this machine: no request (WP_HTTP_BLOCK_EXTERNAL would still look the host up), mail or avatar.
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_true');
add_filter('pre_option_show_avatars', fn() => '0');
add_filter('wp_resource_hints', '__return_empty_array');
foreach (['core', 'plugins', 'themes'] as $part) {
    remove_action('admin_init', "_maybe_update_$part");
}

// While the option is set, posts that are published get its status instead, as under an editorial plug-in.
add_filter('wp_insert_post_data', function ($post) {
    if ($post['post_type'] === 'post' && $post['post_status'] === 'publish' && get_option('hold_posts_as')) {
        $post['post_status'] = get_option('hold_posts_as');
    }
    return $post;
});
